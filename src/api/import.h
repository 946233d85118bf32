/* Brings drivers in from a spreadsheet's CSV. The event loop's thread only. */
#ifndef FF_API_IMPORT_H
#define FF_API_IMPORT_H

#include "api/services.h"

ff_answerer ff_answer_import;

#endif
