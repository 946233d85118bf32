/* Links that open a page with a credential. Any thread. */
#ifndef FF_API_LINKS_H
#define FF_API_LINKS_H

#include "city/model.h"

static inline const char *ff_page_of(ff_role role) {
    return ff_role_is_staff(role) ? "" : ff_role_names[role];
}

/* For g_free(); with an empty base, only a path. A browser keeps what follows the # to itself, so
 * the credential stays out of proxies' logs. */
static inline char *ff_page_link(const char *base, const char *page, const char *name,
                                 const char *credential) {
    return g_strdup_printf("%s%s%s#%s=%s", base, g_str_has_suffix(base, "/") ? "" : "/", page, name,
                           credential);
}

#endif
