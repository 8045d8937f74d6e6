import { readText } from '../../host/files.ts';
import type { SettingsFormat, Table } from '../seed.ts';
import { tableOf } from './login.ts';

/** One of the host's settings files. One that cannot be read counts as empty: carrying it is what warns. */
export function hostSettings(path: string, format: SettingsFormat): Table {
  try {
    const text = readText(path)?.replace(/^\ufeff/, '');
    return text ? tableOf(format.parse(text)) : {};
  } catch {
    return {};
  }
}
