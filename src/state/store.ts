import { type Diagnostic, type Failure, failure } from "../diagnostics/diagnostic.ts";

export type LockRequest = {
  /** Such as "apply", for whoever finds the lock held. */
  readonly operation: string;
  /** Told when a dead holder's lock is taken over. */
  readonly warn: (diagnostic: Diagnostic) => void;
};

export type Lock = { release(): Promise<void> };

/** Sentences that say who holds the lock, and what to do if that holder is gone. */
export type LockRefusal = { readonly refusal: string };

/** An append-only log that lives beside a state. It holds secrets, as the state does. */
export interface JournalStore {
  readonly name: string;
  /** All that was appended, of which the end may be torn. Undefined if there is no journal. */
  read(): Promise<string | undefined>;
  /** Resolves once the text would survive a crash. Calls never overlap. */
  append(text: string): Promise<void>;
  /** Lets go of whatever appending holds open, and keeps the journal. */
  close(): Promise<void>;
  remove(): Promise<void>;
}

export interface StoredText {
  readonly name: string;
  read(): Promise<string | undefined>;
  /** All or nothing, and durable once it resolves. */
  write(text: string): Promise<void>;
}

/** Where one workspace's state is kept. It knows nothing of formats. Every method rejects only with a `Failure`. */
export interface StateStore extends StoredText {
  readonly journal: JournalStore;
  /** For the state as it was before the last run that changed it, where the storage keeps no history itself. */
  readonly backup?: StoredText | undefined;
  /** A local file for a state that cannot go to its own place. */
  readonly rescue: StoredText;
  /** It is no file, so advice cannot be to copy or delete it. */
  readonly isRemote?: boolean;
  /** No locking is configured, so a journal that is found may be that of a live run. */
  readonly hasNoLock?: boolean;
  /** The journal dies with this machine, so the state is written as often as it can be. */
  readonly wantsPromptSnapshots?: boolean;
  /** One attempt, with no waiting. */
  tryLock(request: LockRequest): Promise<Lock | LockRefusal>;
  /** Removes the lock with this ID, whoever holds it. */
  forceUnlock(id: string): Promise<void>;
}

export const changedDuringRun = (name: string): Failure =>
  failure("State changed during the run", `Something else has written ${name}, so it was left alone.`);
