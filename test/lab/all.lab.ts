// Each test prepares what it needs, so any can run alone. This order takes the fewest boots, and damages the disk last.
import './situations/logs.ts';
import './situations/network-plugin.ts';
import './situations/hung-runtime.ts';
import './situations/fencing.ts';
