// Loaded before a program whose memory is measured. The size is in KiB.
process.on('exit', () => require('node:fs').writeFileSync(process.env.BENCH_PEAK, `${process.resourceUsage().maxRSS}`));
