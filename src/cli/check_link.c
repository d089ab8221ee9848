// Answers the launcher's question about what it has linked.
#include "cli/commands.h"

#include "bridge/object.h"
#include "cli/options/link_question.h"
#include "format/parcel.h"

#include <stdio.h>
#include <sys/stat.h>

static void note_section(void *found, const struct bridge_section_header *section) {
    *(bool *)found |= equal(section->name.bytes, PARCEL_SECTION);
}

int command_check_link(const char *path) {
    // Opening a pipe could block, or end its writer.
    struct stat status;
    bridge_object *object =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? bridge_object_from_file(path) : NULL;
    if (!object)
        return 0;
    bool found = false;
    bridge_object_sections(object, note_section, &found);
    bridge_object_destroy(object);
    return !found && fputs(LINK_LACKS_UNITS, stdout) < 0;
}
