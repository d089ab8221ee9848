// A memory that orders accesses as weakly as Armv8 does, for the model checker spin.
//
// Each processor runs its program in order, and there is one memory, so a store reaches all other
// processors at once. Two lists for each processor give the effect of running out of order.
//
//   Stores are late.  A store waits in the processor's buffer, where only that processor sees it.
//   Stores leave the buffer in any order, except that those to one word keep theirs, and that a
//   store-release leaves after all that came before it.
//
//   Loads are early.  The processor's past lists the values that others have overwritten, in the
//   order in which they did. A load may return any of them, as if it had been satisfied back then:
//   ahead of older loads and stores, and of any branch. It may not go back behind an earlier load
//   of the same word, or behind the load that gave it its address. A load-acquire forgets the past
//   up to the earliest moment at which it could have been satisfied, and a barrier forgets all of
//   it.
//
// WHAT IT LEAVES OUT
//
//   1. A store never overtakes an older load, which Armv8 allows if nothing ties the two. This is
//      the one way in which the model is stronger. event_stream.pml says why that does not matter
//      there.
//   2. All words have one size. There are no instruction fetches, page tables or devices.
//   3. An exclusive pair on a shared word is one `fetch_add`, since a try that fails leaves no
//      trace. Its store is as late as any other, but no other `fetch_add` can come between.
//   4. Some order that Armv8 does give, which only makes the model weaker. An address dependency
//      does not carry along a chain. ACQUIRE is the weaker of the two acquires, ldapr, which may
//      overtake an older store-release, and which is all that C promises. Only LDAR may not.
//
// HOW TO USE IT
//
// Define PROCESSORS, WORDS and MAY_LOAD(processor, word) first; the last keeps words that a
// processor never loads out of its past. Define USES_LDAR if any load does. ALL_ORDERED makes every
// load an acquire and every store a release, which tells whether a fault comes from weak ordering.
//
// A program is one atomic sequence, with the variables `cpu` and `loaded`, and ends with `finish`.
// It gives way to others only where it waits for a load or a barrier, which keeps the search small.
// Nothing is lost by that, because the stores between those are unseen until they leave the buffer.

#ifdef ALL_ORDERED
#define PLAIN ACQUIRE_RELEASE
#else
#define PLAIN 0
#endif
#define ACQUIRE 1
#define RELEASE 2
#define ACQUIRE_RELEASE (ACQUIRE | RELEASE)
#define AFTER_RELEASES 4
#define LDAR (ACQUIRE | AFTER_RELEASES)
#define EXCLUSIVE 8

#define BUFFER_LENGTH 14
#define PAST_LENGTH 16
#define NO_WORD 255
#define OWN_RELEASE 254 // in place of a word: the moment at which one of the processor's own left
#define OUTDATED 255    // in place of a value: the processor has loaded a later one

mtype = { LOAD, FETCH_ADD, LOAD_BARRIER, FULL_BARRIER }

typedef Access {
    byte word, value, order
}

typedef Overwritten {
    byte word, value
}

typedef Processor {
    mtype awaited;
    Access request; // its value: the least that a load accepts, or what to add; then the answer
    byte address_source;
    Access buffer[BUFFER_LENGTH];
    byte buffered, buffered_releases, buffered_exclusives;
    Overwritten past[PAST_LENGTH];
    byte remembered;
    bool finished
}

byte memory[WORDS];
Processor processors[PROCESSORS];
byte all_buffered_exclusives;
chan answers[PROCESSORS] = [0] of { byte };
hidden byte from, to, other; // for loops within one step

#define OWN processors[cpu]

// ---- The past

// Keeps the entries from `first` on, but for those that no longer say anything.
inline forget_before(first) {
    to = 0;
    for (from : 0 .. OWN.remembered - 1) {
        if
        :: from >= first && OWN.past[from].word != NO_WORD &&
           (to > 0 || OWN.past[from].value != OUTDATED) ->
            OWN.past[to].word = OWN.past[from].word;
            OWN.past[to].value = OWN.past[from].value;
            to++
        :: else
        fi
    }
    do
    :: OWN.remembered > to ->
        OWN.remembered--;
        OWN.past[OWN.remembered].word = 0;
        OWN.past[OWN.remembered].value = 0
    :: else -> break
    od
}

inline remember(who, overwritten, old_value) {
    processors[who].past[processors[who].remembered].word = overwritten;
    processors[who].past[processors[who].remembered].value = old_value;
    processors[who].remembered++
}

// A moment is a number of entries of the past. This goes back to just after an entry, or else to 0.
#define ENTRY_BEFORE(moment) OWN.past[moment - 1]
#define go_back(moment, until)                                                                     \
    do                                                                                             \
    :: moment > 0 && !(until) -> moment--                                                          \
    :: else -> break                                                                               \
    od

// ---- The instructions

inline store(target, stored, ordering) {
    d_step {
        OWN.buffer[OWN.buffered].word = target;
        OWN.buffer[OWN.buffered].value = stored;
        OWN.buffer[OWN.buffered].order = ordering;
        OWN.buffered++;
        OWN.buffered_releases = OWN.buffered_releases + (((ordering) & RELEASE) != 0)
    }
}

inline ask(operation, target, operand, ordering, source) {
    d_step {
        OWN.awaited = operation;
        OWN.request.word = target;
        OWN.request.value = operand;
        OWN.request.order = ordering;
        OWN.address_source = source;
        loaded = 0
    }
    answers[cpu] ? loaded
}

#define load(word, order) ask(LOAD, word, 0, order, NO_WORD)
// Its address was computed from the last load of `source`.
#define load_dependent(word, order, source) ask(LOAD, word, 0, order, source)
// The last turn of a loop that waits for a word to grow.
#define load_at_least(word, least, order) ask(LOAD, word, least, order, NO_WORD)
#define fetch_add(word, amount, order) ask(FETCH_ADD, word, amount, order, NO_WORD)
#define dmb_ishld() ask(LOAD_BARRIER, 0, 0, PLAIN, NO_WORD)
#define dmb_ish() ask(FULL_BARRIER, 0, 0, PLAIN, NO_WORD)

inline finish() {
    d_step {
        forget_before(PAST_LENGTH);
        OWN.request.value = 0;
        OWN.finished = true;
        loaded = 0
    }
}

// ---- Loads

// The result was the word's from the moment `since` until `moment`.
inline satisfy_from_memory() {
    d_step {
        earliest = OWN.remembered;
        go_back(earliest, ENTRY_BEFORE(earliest).value == OUTDATED &&
                          (ENTRY_BEFORE(earliest).word == OWN.address_source ||
                           ENTRY_BEFORE(earliest).word == OWN_RELEASE &&
                           (OWN.request.order & AFTER_RELEASES)));
        moment = OWN.remembered
    }
    do
    :: d_step {
            since = moment;
            go_back(since, ENTRY_BEFORE(since).word == OWN.request.word);
            skip
        }
        if
        :: OWN.awaited == LOAD && since > earliest && ENTRY_BEFORE(since).value != OUTDATED &&
           ENTRY_BEFORE(since).value >= OWN.request.value -> moment = since - 1
        :: break
        fi
    od;
    skip; // a loop cannot end at a d_step
    d_step {
        result = (moment < OWN.remembered -> OWN.past[moment].value : memory[OWN.request.word]);
        for (from : 1 .. since) {
            if
            :: ENTRY_BEFORE(from).word == OWN.request.word && from == since ->
                ENTRY_BEFORE(from).value = OUTDATED
            :: ENTRY_BEFORE(from).word == OWN.request.word && from < since ->
                ENTRY_BEFORE(from).word = NO_WORD
            :: else
            fi
        }
        since = (OWN.request.order & ACQUIRE -> (since > earliest -> since : earliest) : 0);
        forget_before(since);
        skip
    }
}

inline satisfy() {
    d_step {
        entry = OWN.buffered;
        go_back(entry, OWN.buffer[entry - 1].word == OWN.request.word);
        skip
    }
    if
    :: entry > 0 -> result = OWN.buffer[entry - 1].value
    :: else -> satisfy_from_memory()
    fi
}

// ---- Stores

// Finds the next store after `entry` that may leave the buffer, or else the buffer's end.
inline find_next_to_leave() {
    next = entry;
    do
    :: next++;
        to = next;
        go_back(to, next < OWN.buffered && OWN.buffer[to - 1].word == OWN.buffer[next].word);
        if
        :: next == OWN.buffered || to == 0 && !(OWN.buffer[next].order & RELEASE) -> break
        :: else
        fi
    od;
    skip
}

#define LEAVING OWN.buffer[entry]

inline leave_buffer() {
    for (other : 0 .. PROCESSORS - 1) {
        if
        :: other != cpu && !processors[other].finished && MAY_LOAD(other, LEAVING.word) ->
            remember(other, LEAVING.word, memory[LEAVING.word])
        :: else
        fi
    }
    memory[LEAVING.word] = LEAVING.value;
    // A later load of this word may have had the value from the buffer, at any time.
    for (from : 0 .. OWN.remembered - 1) {
        OWN.past[from].word = (OWN.past[from].word == LEAVING.word -> NO_WORD : OWN.past[from].word)
    }
#ifdef USES_LDAR
    if
    :: LEAVING.order & RELEASE -> remember(cpu, OWN_RELEASE, OUTDATED)
    :: else
    fi;
#endif
    forget_before(0);
    OWN.buffered_releases = OWN.buffered_releases - ((LEAVING.order & RELEASE) != 0);
    OWN.buffered_exclusives = OWN.buffered_exclusives - ((LEAVING.order & EXCLUSIVE) != 0);
    all_buffered_exclusives = all_buffered_exclusives - ((LEAVING.order & EXCLUSIVE) != 0);
    // The entry after the last is all zeros.
    for (from : entry .. OWN.buffered - 1) {
        OWN.buffer[from].word = OWN.buffer[from + 1].word;
        OWN.buffer[from].value = OWN.buffer[from + 1].value;
        OWN.buffer[from].order = OWN.buffer[from + 1].order
    }
    OWN.buffered--
}

// ---- What each processor does behind its program's back

#define CAN_ANSWER                                                                                 \
    (OWN.awaited == LOAD && memory[OWN.request.word] >= OWN.request.value &&                       \
         !((OWN.request.order & AFTER_RELEASES) && OWN.buffered_releases) ||                       \
     OWN.awaited == FETCH_ADD && OWN.buffered_exclusives == all_buffered_exclusives ||             \
     OWN.awaited == LOAD_BARRIER || OWN.awaited == FULL_BARRIER && !OWN.buffered)

active [PROCESSORS] proctype processor() {
    byte cpu = _pid;
    byte entry, next, moment, since, earliest, result;
end:
    do
    :: atomic {
            OWN.buffered ->
            do
            :: d_step { find_next_to_leave() }
                if
                :: next < OWN.buffered -> entry = next
                :: break
                fi
            od;
            skip;
            d_step { leave_buffer(); entry = 0; next = 0 }
        }
    :: atomic {
            CAN_ANSWER ->
            if
            :: OWN.awaited == LOAD || OWN.awaited == FETCH_ADD -> satisfy()
            :: else -> d_step { forget_before(PAST_LENGTH); skip }
            fi;
            if
            :: OWN.awaited == FETCH_ADD ->
                store(OWN.request.word, result + OWN.request.value, OWN.request.order | EXCLUSIVE);
                OWN.buffered_exclusives++;
                all_buffered_exclusives++
            :: else
            fi;
            d_step {
                OWN.awaited = 0; OWN.address_source = 0;
                OWN.request.word = 0; OWN.request.order = 0;
                OWN.request.value = result;
                entry = 0; moment = 0; since = 0; earliest = 0; result = 0
            }
            answers[cpu] ! OWN.request.value
        }
    od
}
