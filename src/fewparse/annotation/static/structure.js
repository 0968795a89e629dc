// Questions about a sentence's tree. Its spans are in preorder, and are known by their index.

const DOUBTFUL_BELOW = 0.8;

export const isDoubtful = (span) => !span.decided && span.probability < DOUBTFUL_BELOW;
const contains = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;

/** The brackets over exactly these words, outermost first. */
export function chainOver({ spans }, { start, end }) {
  return [...spans.keys()].filter((index) => spans[index].start === start && spans[index].end === end);
}

/** The lowest bracket around some words and above their `bracket`, or -1. */
export function parentOf({ spans }, words) {
  return spans.findLastIndex((span, index) => contains(span, words) && index < (words.bracket ?? Infinity));
}

/** The far edge of the largest phrase or word that lies next to `edge`, and no further than `limit`. */
export function reach({ spans }, edge, step, limit = step * Infinity) {
  const [near, far] = step > 0 ? ["start", "end"] : ["end", "start"];
  const phrase = spans.find((span) => span[near] === edge && step * span[far] <= step * limit);
  return phrase ? phrase[far] : edge + step;
}

/**
 * Words and empty elements side by side: the `cells` in order, the cell of each of the `words`
 * and `inserts`, and the cells `from` and `to` which each of the `spans` reaches.
 */
export function columns(sentence) {
  const cells = [
    ...sentence.inserts.map(({ position }, insert) => ({ position, insert })),
    ...sentence.words.map((_, word) => ({ position: word, word })),
  ]
    .filter(({ insert }) => !sentence.inserts[insert]?.hidden)
    .sort((a, b) => a.position - b.position);
  const words = [...cells.keys()].filter((at) => "word" in cells[at]);
  const inserts = sentence.inserts.map((_, insert) => cells.findIndex((cell) => cell.insert === insert));
  const spans = sentence.spans.map((span, index) => {
    const isInside = ({ parent }) => parent >= index && contains(span, sentence.spans[parent]);
    const own = inserts.filter((_, insert) => isInside(sentence.inserts[insert]));
    return { from: Math.min(words[span.start], ...own), to: Math.max(words[span.end - 1], ...own) + 1 };
  });
  return { cells, words, inserts, spans };
}
