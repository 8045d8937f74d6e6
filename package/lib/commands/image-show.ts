import { isatty } from 'node:tty';
import { printableLines } from '../host/text.ts';
import { plainRecipe } from '../host/text-file.ts';
import { showRecipe } from '../sandbox/recipes.ts';
import type { Command } from './command.ts';

export const run: Command = async (_input, context) => {
  const data = await showRecipe(context);
  // A repository's Dockerfile could hold escape sequences.
  return isatty(1)
    ? { data, text: printableLines(plainRecipe(data.recipe)).trimEnd() }
    : { data, verbatim: data.recipe };
};
