import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/** Counted apart, so that a flood of blocked names cannot push out the record of what got through. */
const MAX_ROWS_PER_VERDICT = 500;

/** The rows, the most recent last. */
export function readTraffic(file) {
  try {
    const rows = JSON.parse(readFileSync(file, 'utf8'));
    return rows.filter((row) => typeof row?.host === 'string');
  } catch {
    return [];
  }
}

/** Gives a function that counts one request, and has saved the count when it returns. */
export function trafficRecorder(file) {
  let rows = readTraffic(file);
  return (host, verdict, reason) => {
    const earlier = rows.find((row) => row.host === host && row.verdict === verdict && row.reason === reason);
    const alike = rows.filter((row) => row.verdict === verdict);
    const dropped = earlier ?? (alike.length >= MAX_ROWS_PER_VERDICT ? alike[0] : undefined);
    rows = rows.filter((row) => row !== dropped);
    rows.push({ host, verdict, reason, count: (earlier?.count ?? 0) + 1, lastAt: new Date().toISOString() });
    save(file, rows);
  };
}

function save(file, rows) {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(`${file}.new`, JSON.stringify(rows));
    renameSync(`${file}.new`, file);
  } catch {
    // A full disk must not close the network. The next request saves these rows too.
  }
}
