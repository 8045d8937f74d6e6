import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { lstat, readText, writeAtomic } from '../host/files.ts';
import type { Host } from '../host/paths.ts';

// The user's own recipe, for all of their projects.

export const savedRecipePath = (host: Host): string => join(host.stateRoot, 'recipe.Dockerfile');

/** Exactly as it was saved. */
export const readSavedRecipe = (host: Host): string | undefined => readText(savedRecipePath(host));

export const saveRecipe = (host: Host, recipe: string): void => writeAtomic(savedRecipePath(host), recipe);

/** Returns whether there was one. */
export function forgetRecipe(host: Host): boolean {
  const existed = lstat(savedRecipePath(host)) !== undefined;
  rmSync(savedRecipePath(host), { force: true });
  return existed;
}

/** As it is checked and built: a shell would take the carriage returns of a here-document for text. */
export const plainRecipe = (recipe: string): string => recipe.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
