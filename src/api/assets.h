/* The files of web/, and Leaflet's, which cmake/Embed.cmake builds into the program. Any thread. */
#ifndef FF_API_ASSETS_H
#define FF_API_ASSETS_H

#include "net/server.h"

typedef struct {
    const char *path; /* Below /web/. NULL ends the table. */
    const char *digest;
    ff_text body;
} ff_asset;

extern const ff_asset ff_assets[];

#endif
