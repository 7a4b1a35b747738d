// Encrypts all that a store keeps: the state, its backup, and each journal. What lies above sees only plain text.
import { onceItSucceeds } from "../../base/concurrency.ts";
import { diagnosticsOf, Failure } from "../../base/diagnostic.ts";
import { type Cipher, looksEncrypted } from "../cipher.ts";
import type { FoundJournal, JournalSink, StateStore, StoredText } from "../store.ts";

/** Backends order states by these two, which `formatState` and the other engines write first. */
function headOf(text: string): { serial: number; lineage: string } {
  const head = text.slice(0, 1000);
  return {
    serial: Number(/"serial":\s*(\d+)/.exec(head)?.[1] ?? 0),
    lineage: /"lineage":\s*"([^"]*)"/.exec(head)?.[1] ?? "",
  };
}

export const sealState = async (cipher: Cipher | undefined, text: string): Promise<string> =>
  (await cipher?.seal(Buffer.from(text), headOf(text))) ?? text;

async function openState(cipher: Cipher, stored: string | undefined, name: string) {
  if (!stored?.trim()) return { text: stored, isCurrent: true };
  const { plain, isCurrent } = await cipher.open(Buffer.from(stored), name);
  return { text: plain.toString(), isCurrent };
}

/** Each append becomes one line, which is an encrypted file of its own. */
function sealedSink(sink: JournalSink, cipher: Cipher): JournalSink {
  return {
    get name() {
      return sink.name;
    },
    get isShared() {
      return sink.isShared;
    },
    append: async (text) => sink.append((await cipher.seal(Buffer.from(text)))?.concat("\n") ?? text),
    close: () => sink.close(),
    remove: () => sink.remove(),
  };
}

/** What `parseJournal` takes for a line that was cut short, and for a damaged one. */
const [TORN, DAMAGED] = ["0", "damaged\n"];

async function openJournal(found: FoundJournal, cipher: Cipher): Promise<FoundJournal> {
  const { name, text } = found;
  const lines = text.split(/\r?\n/);
  const rest = lines.at(-1) && !looksEncrypted(lines.at(-1) ?? "") ? lines.pop() : "";
  const whole = lines.filter(Boolean);
  if (!whole.some(looksEncrypted) && !text.startsWith("{")) {
    return /[^\0]/.test(text)
      ? { ...found, text: (await cipher.open(Buffer.from(text), name)).plain.toString() }
      : found;
  }
  const opened: string[] = [];
  let refusal: Failure | undefined;
  for (const line of whole) {
    try {
      opened.push(looksEncrypted(line) ? (await cipher.open(Buffer.from(line), name)).plain.toString() : DAMAGED);
    } catch (caught) {
      refusal ??= new Failure(diagnosticsOf(caught));
      opened.push(DAMAGED);
    }
  }
  // One key wrote all of its lines. If none can be read, the journal may well be sound, and must not be offered for discarding.
  if (refusal && opened.every((one) => one === DAMAGED)) throw refusal;
  return { ...found, text: opened.join("") + (rest ? TORN : "") };
}

const sealedText = (stored: StoredText, cipher: Cipher): StoredText => ({
  name: stored.name,
  read: async () => (await openState(cipher, await stored.read(), stored.name)).text,
  write: async (text) => stored.write(await sealState(cipher, text)),
});

/** Undefined if it has the current key already, or one that is no longer configured. */
async function resealed(cipher: Cipher, stored: string, name: string): Promise<string | undefined> {
  const opened = await openState(cipher, stored, name).catch((caught) => void diagnosticsOf(caught));
  return opened?.text && !opened.isCurrent ? sealState(cipher, opened.text) : undefined;
}

export function encryptedStore(store: StateStore, cipher: Cipher | undefined): StateStore {
  if (!cipher) return store;
  const { name, journals, backup, history } = store;
  let isCurrent = true;
  const resealBackups = onceItSucceeds(async () => history?.rewrite?.((text, id) => resealed(cipher, text, id)));
  return {
    ...store,
    async prepare() {
      await store.prepare?.();
      if (!isCurrent) await resealBackups();
    },
    async read() {
      const opened = await openState(cipher, await store.read(), name);
      isCurrent = opened.isCurrent;
      return opened.text;
    },
    async write(text) {
      await store.write(await sealState(cipher, text));
      isCurrent = true;
    },
    isOutdated: () => !isCurrent,
    seal: (text) => sealState(cipher, text),
    backup: backup && sealedText(backup, cipher),
    history: history && {
      list: () => history.list(),
      read: async (id) => (await openState(cipher, await history.read(id), `Version ${id} of ${name}`)).text,
    },
    journals: {
      find: async () => Promise.all((await journals.find()).map((found) => openJournal(found, cipher))),
      start: (run) => sealedSink(journals.start(run), cipher),
    },
    spareJournal: (run) => sealedSink(store.spareJournal(run), cipher),
  };
}
