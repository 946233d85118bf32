/* Commands, messages and frames as bytes. Fields are tagged, so nodes of different versions
 * understand each other: one that is unknown is skipped, and one that is missing is zero. Any
 * thread. */
#ifndef FF_BUS_CODEC_H
#define FF_BUS_CODEC_H

#include "bus/codec_shapes.h"
#include "bus/frame.h"

/* These append. Vitals never leave a process, and go as they lie in memory. */
void ff_encode_command(GByteArray *out, const ff_command *command);
void ff_encode_message(GByteArray *out, const ff_message *message);
void ff_encode_frame(GByteArray *out, const ff_frame *frame);
void ff_encode_struct(GByteArray *out, const ff_shape *shape, const void *value);

/* Holds what the last thing that it decoded borrows. One thread only. */
typedef struct ff_decoder ff_decoder;

ff_decoder *ff_decoder_create(void);
void ff_decoder_destroy(ff_decoder *decoder); /* Accepts NULL. */

/* False for bytes that are cut short, of an unknown kind, or out of a field's range. */
bool ff_decode_command(ff_decoder *decoder, const uint8_t *bytes, size_t length, ff_command *out);
bool ff_decode_message(ff_decoder *decoder, const uint8_t *bytes, size_t length, ff_message *out);
bool ff_decode_frame(ff_decoder *decoder, const uint8_t *bytes, size_t length, ff_frame *out);
bool ff_decode_struct(ff_decoder *decoder, const ff_shape *shape, const uint8_t *bytes,
                      size_t length, void *out);

#endif
