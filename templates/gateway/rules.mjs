import { readFileSync } from 'node:fs';

const isComplete = (rules) =>
  typeof rules.client === 'string' && [rules.allow, rules.services, rules.models].every(Array.isArray) && rules.mcp;

/** Gives a function that returns the newest whole rules, or nothing if there never were any. */
export function rulesReader(file) {
  let lastText;
  let rules;
  return () => {
    try {
      // The text is compared because a copy can keep a file's size and time.
      const text = readFileSync(file, 'utf8');
      if (text === lastText) return rules;
      lastText = text;
      const parsed = JSON.parse(text);
      if (isComplete(parsed)) rules = parsed;
    } catch {
      // The file is being copied in.
    }
    return rules;
  };
}
