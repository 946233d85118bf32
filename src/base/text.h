/* People's names, as they are searched for. Any thread. */
#ifndef FF_BASE_TEXT_H
#define FF_BASE_TEXT_H

#include <stdbool.h>

/* Whether each of the words begins a word of the name, whatever its case and accents. UTF-8. */
bool ff_name_matches(const char *name, const char *words);

#endif
