// Real keys go out in place of placeholders, and are kept from coming back.
import { unescape } from 'node:querystring';
import { endToEnd, without } from './headers.mjs';
import { Refusal } from './refusal.mjs';

const AUTH_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key'];
const MAX_ERROR_BYTES = 256 * 1024;
/** A shorter key is a dummy for a local server, and would match ordinary words. */
const MIN_SECRET_LENGTH = 8;

const swap = (text, keys) => keys.reduce((done, { placeholder, key }) => done.replaceAll(placeholder, () => key), text);

/** `fields` are the user's own headers and query parameters, which may hold keys too. */
export function headersWithKeys(headers, { keys, fields = [] }) {
  const names = [...AUTH_HEADERS, ...fields.map((name) => name.toLowerCase())];
  return headers.map(([name, value]) => [name, names.includes(name.toLowerCase()) ? swap(value, keys) : value]);
}

export function queryWithKeys(query, { keys, fields = [] }) {
  const encoded = keys.map(({ placeholder, key }) => ({ placeholder, key: encodeURIComponent(key) }));
  return query.replace(/([^&=]+)=([^&]*)/g, (pair, name, value) =>
    ['key', ...fields].includes(unescape(name)) ? `${name}=${swap(value, encoded)}` : pair,
  );
}

function masked(text, keys) {
  let result = text;
  for (const { key, placeholder } of keys.filter(({ key }) => key.length >= MIN_SECRET_LENGTH)) {
    for (const form of [key, encodeURIComponent(key)]) result = result.replaceAll(form, () => placeholder);
  }
  return result;
}

/** Redirects and error pages often quote the request. A successful answer's body streams through untouched. */
export async function withoutKeys(answer, keys) {
  const headers = endToEnd(answer).map(([name, value]) => [name, masked(value, keys)]);
  if (answer.statusCode < 300) return { headers };
  const text = await readError(answer);
  const isReadable = (answer.headers['content-encoding'] ?? 'identity') === 'identity';
  return {
    headers: without(headers, 'content-length', 'content-encoding'),
    body: Buffer.from(isReadable ? masked(text, keys) : '', 'latin1'),
  };
}

async function readError(answer) {
  let text = '';
  for await (const chunk of answer.setEncoding('latin1')) {
    text += chunk;
    if (text.length > MAX_ERROR_BYTES) throw new Refusal(answer.statusCode, "The upstream's error is too long to show");
  }
  return text;
}
