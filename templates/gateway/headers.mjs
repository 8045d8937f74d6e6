// Headers are lists of [name, value], which keep their case, order and repeats.

const HOP_BY_HOP = [
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];

export const headersOf = ({ rawHeaders }) =>
  rawHeaders.flatMap((name, index) => (index % 2 ? [] : [[name, rawHeaders[index + 1]]]));

export const without = (headers, ...names) => headers.filter(([name]) => !names.includes(name.toLowerCase()));

/** The headers of a message that are meant for the far end. */
export function endToEnd(message) {
  const named = (message.headers.connection ?? '').toLowerCase().split(/\s*,\s*/);
  // Without its length, a body would be read as another request.
  return without(headersOf(message), ...HOP_BY_HOP, ...named.filter((name) => name !== 'content-length'));
}

export const formatHead = (firstLine, headers) =>
  Buffer.from([firstLine, ...headers.map((header) => header.join(': ')), '', ''].join('\r\n'), 'latin1');
