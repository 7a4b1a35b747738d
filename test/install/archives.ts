import { crc32, gzipSync } from "node:zlib";
import { Header } from "tar";

// Both writers take any name at all. An entry is text, bytes, `{ link }` or, in a tar archive, `{ hardlink }`.

const bytesOf = (entry) => Buffer.from(typeof entry === "string" || Buffer.isBuffer(entry) ? entry : "");

function numbers(...pairs) {
  return Buffer.concat(
    pairs.map(([size, value]) => {
      const field = Buffer.alloc(size);
      field.writeUIntLE(value, 0, size);
      return field;
    }),
  );
}

export function zip(entries) {
  const [files, directory] = [[], []];
  let offset = 0;
  for (const [path, entry] of Object.entries(entries)) {
    const [name, data] = [Buffer.from(path), bytesOf(typeof entry.link === "string" ? entry.link : entry)];
    const mode = typeof entry.link === "string" ? 0o120777 : 0o100644;
    const common = Buffer.concat([
      numbers([2, 20], [2, 0x800], [2, 0], [4, 0], [4, crc32(data)]),
      numbers([4, data.length], [4, data.length], [2, name.length], [2, 0]),
    ]);
    files.push(Buffer.concat([numbers([4, 0x04034b50]), common, name, data]));
    directory.push(
      numbers([4, 0x02014b50], [2, 0x314]),
      common,
      numbers([6, 0], [4, mode * 2 ** 16], [4, offset]),
      name,
    );
    offset += files.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const end = numbers(
    [4, 0x06054b50],
    [4, 0],
    [2, files.length],
    [2, files.length],
    [4, listing.length],
    [4, offset],
    [2, 0],
  );
  return Buffer.concat([...files, listing, end]);
}

export function tar(entries) {
  const blocks = Object.entries(entries).flatMap(([path, entry]) => {
    const data = bytesOf(entry);
    const link = typeof entry === "object" ? entry.link : undefined;
    const type = link ? "SymbolicLink" : entry.hardlink ? "Link" : "File";
    const header = new Header({ path, type, linkpath: link ?? entry.hardlink, size: data.length, mode: 0o4755 });
    header.encode();
    return [header.block, data, Buffer.alloc(-data.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

export const tgz = (entries) => gzipSync(tar(entries));
