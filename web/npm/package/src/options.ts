type Rule = [expected: string, isRight: (value: unknown) => boolean];

const between = (least: number, most: number): Rule => [
  `a whole number from ${least} to ${most}`,
  (value) => Number.isInteger(value) && least <= Number(value) && Number(value) <= most,
];
const oneOf = (...words: string[]): Rule => [words.map((word) => `"${word}"`).join(" or "), (value) => words.includes(String(value))];
const ofType = (type: string): Rule => [`a ${type}`, (value) => typeof value === type];

/** Each option means the same in every call. */
const RULES: Record<string, Rule> = {
  seed: between(0, 2 ** 32 - 1),
  samples: between(1, 10_000),
  seconds: ["a number of seconds", Number.isFinite],
  backend: oneOf("webgpu", "cpu"),
  source: oneOf("webcam", "pointer"),
  webcam: oneOf("good", "typical", "poor"),
  startingFixation: ofType("boolean"),
  trustTracker: ofType("boolean"),
  onProgress: ofType("function"),
  onWarning: ofType("function"),
  signal: ["an AbortSignal", (value) => value instanceof AbortSignal],
  viewer: ["a profile, as an object", (value) => typeof value === "object"],
};

/** Throws an error that names the first wrong option. */
export function check(options: object): void {
  for (const [name, [expected, isRight]] of Object.entries(RULES)) {
    const value: unknown = Reflect.get(options, name);
    if (value != null && !isRight(value)) throw new TypeError(`\`${name}\` must be ${expected}, not ${String(value).slice(0, 40)}`);
  }
}
