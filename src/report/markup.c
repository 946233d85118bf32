#include "report/markup.h"

#include <math.h>

void ff_markup_add(GString *html, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(html, markup);
}

ff_numeral ff_numeral_of(double value, int decimals) {
    if (!isfinite(value)) {
        return (ff_numeral){"–"};
    }
    char digits[28];
    g_snprintf(digits, sizeof digits, "%.*f", decimals, fabs(value));
    ff_numeral numeral = {0};
    char *out = numeral.text;
    if (value < 0 && strpbrk(digits, "123456789") != NULL) {
        out = g_stpcpy(out, "−");
    }
    size_t whole = strcspn(digits, ".");
    for (size_t i = 0; digits[i] != '\0'; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0) {
            *out++ = ',';
        }
        *out++ = digits[i];
    }
    return numeral;
}
