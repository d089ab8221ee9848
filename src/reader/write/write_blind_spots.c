// Notes on what the program did that the runtime could follow only in part.
#include "reader/write/writer.h"

static const struct {
    const char *topic, *text;
} notes[BLIND_SPOTS] = {
    [BLIND_SHARED_THREAD_STATE] =
        {"all", "The program used clone to start a task that shares a thread's thread-locals. From "
                "then on, neither the task nor that thread is recorded."},
    [BLIND_OWN_THREAD_POINTER] =
        {"all",
         "The program used clone to start a task with a thread pointer of its own. From then "
         "on, that process's calls and accesses are not recorded."},
    [BLIND_LATE_FORK] =
        {"all", "A child was started by a system call that llscope could not see, such as a clone "
                "in prebuilt assembly. Until it was noticed, its counts and accesses were mixed "
                "with its parent's, and some may be lost."},
    [BLIND_OWN_STACK] = {"stack", "A thread that runs on a stack of the program's own has no "
                                  "measured peak, since measuring writes to the stack."},
    [BLIND_LIBRARY_THREADS] =
        {"all", "The C library started threads of its own, for timers or asynchronous requests. "
                "Their calls and accesses are recorded, but they have no samples or stack peaks."},
    [BLIND_EARLY_CODE] = {"calls", "Functions in .preinit_array run before recording begins, so "
                                   "what they do is not counted."},
    [BLIND_UNWRITABLE_CODE] =
        {"calls", "The system did not let llscope write to the program's code, by mprotect or "
                  "through /proc/self/mem. So its calls and blocks are not counted."},
    [BLIND_BREAKPOINT] = {"calls",
                          "A breakpoint lay on a probe when its file was loaded, so a call "
                          "or a block is not counted. Set breakpoints once main has begun."},
};

static bool matters(const struct writer *writer, enum blind_spot spot) {
    if (spot != BLIND_EARLY_CODE)
        return true;
    bool has_probes = false;
    FOR_UNITS (unit, &writer->program) {
        // The early code is then the sanitizer's.
        if (unit->header.flags & UNIT_SANITIZED)
            return false;
        has_probes |= unit->header.probe_bits;
    }
    return has_probes;
}

static void note_programs(struct writer *writer) {
    const struct recording *recording = writer->recording;
    SCOPED_TEXT struct text names = {0};
    for (size_t i = 0; i < LENGTH(recording->unrecorded.programs); i++) {
        const struct started_program *program = &recording->unrecorded.programs[i];
        if (program->balance > 0)
            text_printf(&names, "%s%.*s (%ld)", names.length ? ", " : "", (int)sizeof program->name,
                        *program->name ? program->name : "others", program->balance);
    }
    if (!names.length)
        return;
    writer_note(writer, "all", "These programs were started and are not recorded: %s. %s",
                names.bytes,
                recording->of_builds && !recording->of_one_program
                    ? "llscope cannot enter one that is statically linked or set-user-ID, or has "
                      "lost LD_PRELOAD or LLSCOPE_ARENA from its environment."
                    : "`llscope record` follows other programs too.");
}

void write_blind_spots(struct writer *writer) {
    for (enum blind_spot spot = 0; spot < BLIND_SPOTS; spot++)
        if (writer->recording->unrecorded.blind_spots[spot] && matters(writer, spot))
            writer_note(writer, notes[spot].topic, "%s", notes[spot].text);
    note_programs(writer);
}
