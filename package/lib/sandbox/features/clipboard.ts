import { makeFolder } from '../../host/files.ts';
import { CLIPBOARD, pruneImages } from '../terminal/pasted-images.ts';
import type { Feature } from './feature.ts';

/** The folder for pasted images. `terminal/bridge.ts` fills it. */
export const clipboard: Feature = {
  plan: ({ paths }) => ({ mounts: [{ source: paths.clipboard, target: CLIPBOARD, writable: false }] }),
  prepare: ({ paths }) => void makeFolder(paths.clipboard),
  refresh({ paths }, occasion) {
    if (occasion === 'session') pruneImages(paths.clipboard);
  },
};
