import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // The slow files mostly wait on real timeouts, so a few run side by side even on two cores.
    maxWorkers: 3,
    // Generous, because tests wait on real servers: a limit here catches a hang, it does not measure speed.
    testTimeout: 120_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    projects: [
      // Unit tests leave nothing behind, so a worker loads the source once for all of its files.
      { extends: true, test: { name: 'unit', include: ['test/unit/**/*.test.ts'], isolate: false } },
      { extends: true, test: { name: 'system', include: ['test/{integration,e2e}/**/*.test.ts'] } },
    ],
  },
});
