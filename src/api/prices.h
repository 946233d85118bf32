/* Words quotes, tariffs and receipts as JSON. The event loop's thread only. */
#ifndef FF_API_PRICES_H
#define FF_API_PRICES_H

#include "api/writers.h"

ff_writer ff_write_quote, ff_write_products, ff_write_receipt;

/* Refuses a ride that has no receipt yet. */
ff_reply_check ff_check_ended;

#endif
