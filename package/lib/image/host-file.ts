import { hasCode } from '../host/errors.ts';
import { readText } from '../host/files.ts';

/** A settings file of another program's. Like that program, we carry on without one that cannot be read. */
export function readIfPossible(path: string): string {
  try {
    return readText(path) ?? '';
  } catch (error) {
    if (hasCode(error, 'EACCES', 'EPERM', 'EISDIR', 'ELOOP')) return '';
    throw error;
  }
}
