import { readyImage } from '../sandbox/image-build.ts';
import type { Command } from './command.ts';
import { imageRequest } from './image-request.ts';

export const run: Command = async (input, context) => {
  const { image, built, provider } = await readyImage(context, imageRequest(input));
  const text = built ? `Built ${image}. New containers use it.` : `${image} is ready; there was nothing to build.`;
  return { data: { image, built, provider: provider.id }, text };
};
