import { readdir, stat, utimes } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { ifPresent, onDisk, readText, writeAtomically } from "../../../system/files.ts";
import type { History } from "../../store.ts";

/** A local state's versions are the file itself and its backups: that of the last run, and one for each edit. */
export function backupsOf(path: string): History {
  const [folder, file] = [dirname(path), basename(path)];
  const isVersion = (name: string): boolean =>
    name.startsWith(file) && /^((\.\d+)?\.backup)?$/.test(name.slice(file.length));
  const reading = <T>(work: () => Promise<T>): Promise<T> =>
    onDisk("failed-to-read-state", `The backups of ${file} cannot be read`, work);
  const list = () =>
    reading(async () => {
      const names = ((await ifPresent(readdir(folder))) ?? []).filter(isVersion);
      const versions = await Promise.all(names.map(async (id) => ({ id, time: (await stat(join(folder, id))).mtime })));
      return versions.sort(
        (a, b) => Number(b.id === file) - Number(a.id === file) || b.time.getTime() - a.time.getTime(),
      );
    });
  const read = (id: string) => reading(async () => (isVersion(id) ? readText(join(folder, id)) : undefined));
  return {
    list,
    read,
    async rewrite(change) {
      for (const { id, time } of await list()) {
        const text = id === file ? undefined : await change((await read(id)) ?? "", id);
        if (text === undefined) continue;
        await onDisk("failed-to-write-the-state-s-backup", `${id} cannot be written`, async () => {
          await writeAtomically(join(folder, id), text, { mode: 0o600 });
          // Its time is its place in the history.
          await utimes(join(folder, id), time, time);
        });
      }
    },
  };
}
