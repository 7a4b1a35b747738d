// What a backend provides. It knows nothing of formats, and every method rejects only with a `Failure`.
import { type Diagnostic, Failure, failure } from "../base/diagnostic.ts";
import type { Content } from "../system/content.ts";
import type { Machine } from "../system/machine.ts";

export type LockRequest = {
  /** Such as "apply", for whoever finds the lock held. */
  readonly operation: string;
  /** Called when a dead holder's lock is taken over. */
  readonly warn: (diagnostic: Diagnostic) => void;
  /** Called once the lock is gone, or will be within seconds. Work that is under way must then stop. */
  readonly onLost: () => void;
};

export interface Lock {
  /** Rejects unless the lock is still this run's. It is called before each operation, so it is usually free. */
  confirm(): Promise<void>;
  release(): Promise<void>;
}

/** Sentences that say who holds the lock, and what to do if that holder is gone. `fields` describe the lock. */
export type LockRefusal = { readonly refusal: string; readonly fields?: Readonly<Record<string, string>> | undefined };

/** The journal that this run appends to. It holds secrets, as the state does. */
export interface JournalSink {
  readonly name: string;
  /** Whoever can reach the state finds it. If not, it dies with this machine. Known after the first append. */
  readonly isShared: boolean;
  /** Resolves once the text would survive a crash. Calls never overlap. */
  append(text: string): Promise<void>;
  /** Lets go of whatever appending holds open, and keeps the journal. */
  close(): Promise<void>;
  remove(): Promise<void>;
}

/** The journal of another run, which has usually died. */
export interface FoundJournal {
  readonly name: string;
  readonly text: string;
  /** Removes what was read, and nothing that has been added since. */
  remove(): Promise<void>;
  /** Like `remove`, but keeps the text where no run reads it. Resolves to the name of that place. */
  setAside(): Promise<string>;
}

/** The prefix of the run id of a journal that only lists the creates in doubt. Such a journal may stand beside a live run's. */
export const REMINDER_PREFIX = "doubts-";

export interface Journals {
  find(): Promise<readonly FoundJournal[]>;
  /** Touches no storage before the first append. */
  start(run: string): JournalSink;
}

export interface StoredText {
  readonly name: string;
  read(): Promise<string | undefined>;
  /** All or nothing, and durable once it resolves. If it rejects, it may have happened, or may still happen. */
  write(text: string): Promise<void>;
}

/** The steps of a write, for a store that need never hold a whole state in memory. */
export interface Streaming {
  /** Whether the stored bytes are there, and have this SHA-256. If so, that counts as reading them. */
  holds(hash: string): Promise<boolean>;
  /** Copies them to the `backup`. */
  backUp(): Promise<void>;
  write(content: Content & { readonly hash: string }): Promise<void>;
}

/** `id` is the storage's own name for it. */
export type StateVersion = { readonly id: string; readonly time: Date | undefined };

/** The earlier contents of a state, where the storage keeps them. */
export interface History {
  /** Newest first. */
  list(): Promise<readonly StateVersion[]>;
  /** Undefined if that version is gone. */
  read(id: string): Promise<string | undefined>;
  /** Gives each earlier version another form of the same content, where that can be done. Undefined leaves one as it is. */
  rewrite?(change: (text: string, id: string) => Promise<string | undefined>): Promise<void>;
}

/** Where one workspace's state is kept. If it can, `write` refuses to replace anything but what was last read or written. */
export interface StateStore extends StoredText {
  /** `streaming` hangs on the function, so that a store which replaces `write`, as to encrypt, cannot be bypassed. */
  readonly write: StoredText["write"] & { readonly streaming?: Streaming };
  readonly machine: Machine;
  readonly journals: Journals;
  /** A file on this machine for a journal that cannot go to its own place. `journals` finds it too. */
  spareJournal(run: string): JournalSink;
  /** For the state as it was before the last run that changed it, where the storage keeps no history itself. */
  readonly backup?: StoredText | undefined;
  readonly history?: History | undefined;
  /** No locking is configured, so a journal that is found may be that of a live run. */
  readonly hasNoLock?: boolean;
  /** Called, with the lock, before each commit, even one that changes nothing. */
  prepare?(): Promise<void>;
  /** The text of a state as it may be written to a file, if the state is encrypted. */
  seal?(text: string): Promise<string>;
  /** Whether what was last read should be written again even if it is unchanged, as after a change of key. */
  isOutdated?(): boolean;
  /** Rejects if this state is not meant to be planned or applied from this machine. */
  admitRun?(): Promise<void>;
  /** One attempt, with no waiting. */
  tryLock(request: LockRequest): Promise<Lock | LockRefusal>;
  /** Removes the lock with this ID, whoever holds it. */
  forceUnlock(id: string): Promise<void>;
}

export const changedDuringRun = (name: string): Failure =>
  failure("state-changed-during-the-run", `Something else has written ${name}, so this run starts nothing more.`);

export const lostLock = (detail: string): Failure =>
  failure("lost-the-state-lock", `${detail} This run stops, and starts nothing more.`);

/** The storage did not answer, or answered that it is in trouble. The same call may succeed later. */
export class Unavailable extends Failure {}
