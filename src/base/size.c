#include "base/size.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

bool size_from_text(const char *text, uint64_t *size) {
    static const char units[] = "KMG";
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    end += unit != NULL;
    bool ends_well = !*end || strcasecmp(end, "B") == 0 || (unit && strcasecmp(end, "iB") == 0);
    if (!isdigit((unsigned char)*text) || errno || !ends_well ||
        value > (uint64_t)INT64_MAX >> shift)
        return false;
    *size = value << shift;
    return true;
}
