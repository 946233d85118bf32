/* The console and the phone pages, and how the demo's visitors sign in. The loop's thread only. */
#ifndef FF_API_PAGES_H
#define FF_API_PAGES_H

#include "api/services.h"

ff_answerer ff_answer_console, ff_answer_rider_page, ff_answer_driver_page, ff_answer_share_page,
    ff_answer_asset, ff_answer_demo, ff_answer_demo_token;

#endif
