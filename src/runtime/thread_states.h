// A thread has a state for each recorder whose code may have probes. Assembly includes this too.
#pragma once

// The states lie in static TLS, of which a library that is loaded late gets little.
#define THREAD_STATES 5
#define LATER_THREAD_STATES(X) X(1) X(2) X(3) X(4)
#define THREAD_STATE_BYTES 152
