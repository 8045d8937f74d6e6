export { decodeText, encodingOf, readSmallFile } from '../host/text-file.ts';
