import { forgetRecipe } from '../image/saved-recipe.ts';
import type { Command } from './command.ts';

export const run: Command = async (_input, { host }) => {
  const changed = forgetRecipe(host);
  const text = changed ? 'Removed your recipe. Existing sandboxes stay as they are.' : 'You have no saved recipe.';
  return { data: { changed }, text };
};
