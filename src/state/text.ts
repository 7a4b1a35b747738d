import { createHash } from "node:crypto";
import type { Content } from "../system/content.ts";
import type { State } from "./state.ts";
import { statePieces } from "./tfstate.ts";

const CHUNK_LENGTH = 1 << 18;
const MOST_HELD_BYTES = 16 << 20;

/** A state as it is written. `hash` is what `hashOf` gives for its text. */
export type StateText = Content & { readonly state: State; readonly hash: string; whole(): string };

function* chunksOf(state: State): Generator<Buffer> {
  let text = "";
  for (const piece of statePieces(state)) {
    text += piece;
    if (text.length < CHUNK_LENGTH) continue;
    yield Buffer.from(text);
    text = "";
  }
  if (text) yield Buffer.from(text);
}

/** The lists of dependencies can make the text far larger than the state. It is then made again for each use. */
export function textOf(state: State): StateText {
  const hash = createHash("sha256");
  let held: Buffer[] | undefined = [];
  let [length, longest] = [0, 0];
  for (const chunk of chunksOf(state)) {
    hash.update(chunk);
    length += chunk.length;
    // One resource is one piece, so a chunk that long had to fit in memory anyway.
    longest = Math.max(longest, chunk.length);
    if (length > MOST_HELD_BYTES + longest) held = undefined;
    held?.push(chunk);
  }
  const chunks = (): Iterable<Buffer> => held ?? chunksOf(state);
  return { state, length, hash: hash.digest("hex"), chunks, whole: () => Array.from(chunks(), String).join("") };
}
