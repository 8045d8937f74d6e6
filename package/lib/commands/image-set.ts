import { usageError } from '../host/errors.ts';
import { setRecipe } from '../sandbox/recipes.ts';
import type { Command } from './command.ts';

export const run: Command = async (input, context) => {
  const file = input.text('file');
  if (!file) throw usageError('image set needs a recipe.', 'Usage: ai sandbox image set --file <path>, or - for stdin');
  const data = await setRecipe(context, file);
  const outcome = data.changed ? 'Saved the recipe for all your projects.' : 'That recipe is already saved.';
  return { data, text: `${outcome} Existing sandboxes stay as they are.\nTry it: ai sandbox image build` };
};
