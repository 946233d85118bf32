#include "wire/tariff.h"

void ff_json_add_tariff(yyjson_mut_doc *doc, yyjson_mut_val *parent, const ff_tariff *tariff) {
    yyjson_mut_val *object = yyjson_mut_obj_add_obj(doc, parent, "tariff");
    ff_json_add_currency(doc, object, tariff);
    yyjson_mut_obj_add_int(doc, object, "base_cents", tariff->base);
    yyjson_mut_obj_add_int(doc, object, "per_km_cents", tariff->per_km);
    yyjson_mut_obj_add_int(doc, object, "per_min_cents", tariff->per_min);
    yyjson_mut_obj_add_int(doc, object, "minimum_cents", tariff->minimum);
    yyjson_mut_obj_add_int(doc, object, "free_wait_s", tariff->free_wait_s);
    yyjson_mut_obj_add_int(doc, object, "wait_per_min_cents", tariff->wait_per_min);
    yyjson_mut_obj_add_int(doc, object, "free_cancel_s", tariff->free_cancel_s);
    yyjson_mut_obj_add_int(doc, object, "cancel_fee_cents", tariff->cancel_fee);
    yyjson_mut_obj_add_int(doc, object, "no_show_fee_cents", tariff->no_show_fee);
    ff_json_add_percent(doc, object, "night_percent", tariff->night_ppm);
    ff_json_add_percent(doc, object, "tax_percent", tariff->tax_ppm);
    yyjson_mut_obj_add_bool(doc, object, "upfront", tariff->upfront);
    if (tariff->upfront) {
        ff_json_add_percent(doc, object, "margin_percent", tariff->margin_ppm);
        yyjson_mut_obj_add_int(doc, object, "margin_s", tariff->margin_s);
    }
}
