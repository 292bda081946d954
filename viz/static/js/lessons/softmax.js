import { sum } from "dom";

export function softmax(values) {
  const weights = values.map((value) => Math.exp(value - Math.max(...values)));
  return weights.map((weight) => weight / sum(weights));
}
