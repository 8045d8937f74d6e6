import type { Host } from '../host/paths.ts';
import { sha256 } from '../host/text.ts';
import { customRecipe } from './custom.ts';
import { managedRecipe } from './managed.ts';
import type { ImageTool, ImageUser, Recipe } from './recipe.ts';
import { checkImageReference } from './reference.ts';

export interface ImageInput {
  host: Host;
  repoRoot: string;
  ids: ImageUser;
  settings: {
    image?: string | undefined;
    dockerfile?: string | undefined;
    baseImage?: string | undefined;
    packages: readonly string[];
  };
  tools: readonly ImageTool[];
}

export interface BuildPlan {
  kind: 'managed' | 'dockerfile';
  tag: string;
  signature: string;
  recipe: Recipe;
}

export type ImagePlan = BuildPlan | { kind: 'given'; tag: string };

const SIGNATURE_LENGTH = 12;

/** Decides which image a sandbox gets. It only reads files: no process is started and nothing changes. */
export function planImage({ host, repoRoot, ids, settings, tools }: ImageInput): ImagePlan {
  const { image, dockerfile, baseImage, packages } = settings;
  if (image !== undefined) {
    checkImageReference(image, 'sandbox.image');
    return { kind: 'given', tag: image };
  }
  return dockerfile === undefined
    ? signed('managed', managedRecipe({ host, ids, tools, baseImage, packages }))
    : signed('dockerfile', customRecipe({ repoRoot, dockerfile, ids, tools }));
}

function signed(kind: BuildPlan['kind'], recipe: Recipe): BuildPlan {
  const signature = sha256(JSON.stringify(recipe)).slice(0, SIGNATURE_LENGTH);
  return { kind, tag: `ai-sandbox:${signature}`, signature, recipe };
}
