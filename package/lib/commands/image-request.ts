import { usageError } from '../host/errors.ts';
import type { ImageRequest } from '../sandbox/image-build.ts';
import type { Input } from './command.ts';

export function imageRequest(input: Input): ImageRequest {
  const providers = input
    .text('provider')
    ?.split(',')
    .map((name) => name.trim());
  if (providers?.includes(''))
    throw usageError('--provider takes names with commas between them, such as docker,podman.');
  return { inheritBuildProxy: input.has('inherit-build-proxy'), providers };
}
