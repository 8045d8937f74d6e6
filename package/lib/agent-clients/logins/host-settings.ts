import { readIfPossible } from '../../host/text-file.ts';
import { parseSettings, type SettingsFormat, type Table } from '../seed.ts';

/** One of the host's settings files. One that cannot be read counts as empty: carrying it is what warns. */
export function hostSettings(path: string, format: SettingsFormat): Table {
  try {
    return parseSettings(format, readIfPossible(path));
  } catch {
    return {};
  }
}
