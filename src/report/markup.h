/* Text and numbers for an HTML page. Any thread. */
#ifndef FF_REPORT_MARKUP_H
#define FF_REPORT_MARKUP_H

#include <glib.h>

/* As printf(), but each argument stays text, in an element or in a quoted attribute. Strings must
 * be valid UTF-8. */
void ff_markup_add(GString *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct {
    char text[40];
} ff_numeral;

/* Such as "12,345.6", or a dash for NAN, which stands for a figure that does not exist. */
ff_numeral ff_numeral_of(double value, int decimals);

#endif
