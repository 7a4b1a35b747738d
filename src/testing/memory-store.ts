import type { JournalStore, StateStore, StoredText } from "../state/store.ts";

function memoryText(name: string): StoredText {
  let text: string | undefined;
  return {
    name,
    read: async () => text,
    async write(next) {
      text = next;
    },
  };
}

function memoryJournal(name: string): JournalStore {
  let text: string | undefined;
  return {
    name,
    read: async () => text,
    async append(more) {
      text = (text ?? "") + more;
    },
    async close() {},
    async remove() {
      text = undefined;
    },
  };
}

/** A state that only this process can see, and so needs no lock. */
export const memoryStore = (name: string): StateStore => ({
  ...memoryText(name),
  journal: memoryJournal(name),
  rescue: memoryText(name),
  tryLock: async () => ({ release: async () => {} }),
  forceUnlock: async () => {},
});
