#include "city/state.h"

void ff_suggestions_init(G_GNUC_UNUSED ff_city *city) {
}
void ff_suggestions_clear(G_GNUC_UNUSED ff_city *city) {
}
void ff_suggestions_note_demand(G_GNUC_UNUSED ff_city *city, G_GNUC_UNUSED const ff_id *rider_id,
                                G_GNUC_UNUSED ff_point pickup, G_GNUC_UNUSED int8_t product,
                                G_GNUC_UNUSED int64_t at_ms) {
}
void ff_suggestions_note_change(G_GNUC_UNUSED ff_city *city,
                                G_GNUC_UNUSED const ff_driver *driver) {
}
void ff_suggestions_update(G_GNUC_UNUSED ff_city *city) {
}
int64_t ff_suggestions_due_ms(G_GNUC_UNUSED const ff_city *city) {
    return FF_NEVER;
}
ff_suggestion ff_suggestion_of(G_GNUC_UNUSED const ff_city *city,
                               G_GNUC_UNUSED const ff_driver *driver) {
    return (ff_suggestion){0};
}
