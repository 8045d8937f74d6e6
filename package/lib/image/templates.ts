import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../host/paths.ts';

/** A checkout on Windows may have CRLF, which sh cannot run. */
export const readTemplate = ({ packageRoot }: Host, name: string): string =>
  readFileSync(join(packageRoot, 'templates/image', name), 'utf8').replaceAll('\r\n', '\n');

/** A part of the Dockerfile, with its `{{names}}` filled in. */
export const dockerfilePart = (host: Host, name: string, values: Record<string, string | number> = {}): string =>
  readTemplate(host, `${name}.Dockerfile`).replace(/\{\{(\w+)\}\}/g, (_, key: string) => String(values[key]));
