// Prints what was allowed and blocked, as JSON: node report.mjs <log.json>
import { readTraffic } from './traffic.mjs';

console.log(JSON.stringify(readTraffic(process.argv[2])));
