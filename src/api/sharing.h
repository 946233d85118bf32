/* A link by which anyone can watch one trip, until it ends. The event loop's thread only. */
#ifndef FF_API_SHARING_H
#define FF_API_SHARING_H

#include "api/readers.h"
#include "api/writers.h"

ff_reader ff_read_shared;
ff_writer ff_write_share, ff_write_shared;
ff_reply_check ff_check_shareable;

#endif
