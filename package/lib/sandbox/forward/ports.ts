import { usageError } from '../../host/errors.ts';

export interface PortRequest {
  /** In the sandbox. */
  port: number;
  /** Set if the user chose it. */
  hostPort?: number;
}

const FORM = 'Write a port such as 3000, or host-port:port such as 8080:3000.';

export const isPort = (text: string): boolean => /^[1-9]\d{0,4}$/.test(text) && Number(text) <= 65_535;

function parsePort(text: string): PortRequest {
  const service = /^(?:\d+:)?([a-z][\w.-]*):\d+$/i.exec(text)?.[1];
  if (service)
    throw usageError(`${text} names the service ${service}, but only the sandbox's own ports can be forwarded.`, FORM);
  const parts = text.split(':');
  if (parts.length > 2 || !parts.every(isPort)) throw usageError(`"${text}" is not a port from 1 to 65535.`, FORM);
  return { port: Number(parts.at(-1)), ...(parts.length === 2 && { hostPort: Number(parts[0]) }) };
}

export function parsePorts(words: readonly string[]): PortRequest[] {
  const requests = [...new Set(words)].map(parsePort);
  const chosen = requests.flatMap(({ hostPort }) => hostPort ?? []);
  const twice = chosen.find((port, at) => chosen.indexOf(port) !== at);
  if (twice) throw usageError(`The host port ${twice} is given twice.`, 'Give each port a host port of its own.');
  return requests;
}
