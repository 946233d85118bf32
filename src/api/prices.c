#include "api/prices.h"

#include "wire/json.h"
#include "wire/tariff.h"

void ff_write_quote(ff_draft *draft, const ff_question *question G_GNUC_UNUSED,
                    const ff_message *message) {
    ff_json_add_quote(draft->doc, draft->root, &message->quote.quote, message->now_ms);
    ff_add_city_of(draft, draft->root, &message->quote.quote.id);
    if (message->quote.eta_s < 0) {
        yyjson_mut_obj_add_null(draft->doc, draft->root, "eta_seconds");
    } else {
        yyjson_mut_obj_add_int(draft->doc, draft->root, "eta_seconds", message->quote.eta_s);
    }
}

static void add_time_of_day(yyjson_mut_doc *doc, yyjson_mut_val *object, const char *key,
                            int64_t minutes) {
    char text[sizeof "24:00"];
    g_snprintf(text, sizeof text, "%02d:%02d", (int)(minutes / 60), (int)(minutes % 60));
    yyjson_mut_obj_add_strcpy(doc, object, key, text);
}

void ff_write_products(ff_draft *draft, const ff_question *question G_GNUC_UNUSED,
                       const ff_message *message) {
    yyjson_mut_doc *doc = draft->doc;
    yyjson_mut_obj_add_str(doc, draft->root, "time_zone", message->products.time_zone);
    ff_json_add_attributes(doc, draft->root, message->products.attributes);
    yyjson_mut_val *list = yyjson_mut_obj_add_arr(doc, draft->root, "products");
    for (size_t i = 0; i < message->products.count; i++) {
        const ff_product *product = &message->products.items[i];
        yyjson_mut_val *item = yyjson_mut_arr_add_obj(doc, list);
        yyjson_mut_obj_add_str(doc, item, "name", product->name);
        yyjson_mut_obj_add_int(doc, item, "seats", product->seats);
        ff_json_add_tariff(doc, item, &product->tariff);
        if (product->tariff.night_ppm != 0) {
            add_time_of_day(doc, item, "night_from", product->night.from_min);
            add_time_of_day(doc, item, "night_until", product->night.until_min);
        }
    }
}

/* Adds what the line's amount was worked out from. */
static void add_workings(yyjson_mut_doc *doc, yyjson_mut_val *item, const ff_ride *ride,
                         ff_line line, int64_t above_cents) {
    const ff_terms *terms = &ride->terms;
    const ff_tariff *tariff = &terms->tariff;
    bool as_quoted = ride->fare.basis == FF_BASIS_QUOTE;
    switch (line) {
    case FF_LINE_DISTANCE:
        yyjson_mut_obj_add_int(doc, item, "distance_m",
                               as_quoted ? terms->distance_m : ride->usage.distance_m);
        yyjson_mut_obj_add_int(doc, item, "per_km_cents", tariff->per_km);
        break;
    case FF_LINE_TIME:
        yyjson_mut_obj_add_int(doc, item, "duration_s",
                               as_quoted ? terms->duration_s : ride->usage.duration_s);
        yyjson_mut_obj_add_int(doc, item, "per_min_cents", tariff->per_min);
        break;
    case FF_LINE_WAITING:
        yyjson_mut_obj_add_int(doc, item, "duration_s",
                               ride->usage.waiting_s - tariff->free_wait_s);
        yyjson_mut_obj_add_int(doc, item, "per_min_cents", tariff->wait_per_min);
        break;
    case FF_LINE_MINIMUM:
        yyjson_mut_obj_add_int(doc, item, "above_cents", above_cents);
        yyjson_mut_obj_add_int(doc, item, "minimum_cents", tariff->minimum);
        break;
    case FF_LINE_SURGE:
        yyjson_mut_obj_add_int(doc, item, "above_cents", above_cents);
        yyjson_mut_obj_add_real(doc, item, "percent", (double)(terms->surge - FF_NO_SURGE));
        break;
    case FF_LINE_NIGHT:
    case FF_LINE_TAX:
        yyjson_mut_obj_add_int(doc, item, "above_cents", above_cents);
        ff_json_add_percent(doc, item, "percent",
                            line == FF_LINE_TAX ? tariff->tax_ppm : tariff->night_ppm);
        break;
    default:
        break;
    }
}

static void add_lines(yyjson_mut_doc *doc, yyjson_mut_val *receipt, const ff_ride *ride) {
    yyjson_mut_val *list = yyjson_mut_obj_add_arr(doc, receipt, "lines");
    int64_t above_cents = 0;
    for (ff_line line = 0; line < FF_LINE_COUNT; line++) {
        int64_t amount_cents = ride->fare.lines[line];
        if (amount_cents != 0) {
            yyjson_mut_val *item = yyjson_mut_arr_add_obj(doc, list);
            yyjson_mut_obj_add_str(doc, item, "item", ff_line_names[line]);
            add_workings(doc, item, ride, line, above_cents);
            yyjson_mut_obj_add_int(doc, item, "amount_cents", amount_cents);
            above_cents += amount_cents;
        }
    }
}

void ff_write_receipt(ff_draft *draft, const ff_question *question, const ff_message *message) {
    yyjson_mut_doc *doc = draft->doc;
    yyjson_mut_val *receipt = draft->root;
    const ff_ride *ride = &message->ride.ride;
    /* A ride is paid once, and its id is never reused. */
    yyjson_mut_obj_add_str(doc, receipt, "payment_id", ride->id.text);
    ff_json_add_ride_for(doc, receipt, ride, NULL, question->subject.role);
    ff_add_city_of(draft, receipt, &ride->id);
    yyjson_mut_obj_add_str(doc, receipt, "basis", ff_basis_names[ride->fare.basis]);
    yyjson_mut_obj_add_str(doc, receipt, "metering", ff_method_names[ride->method]);
    yyjson_mut_obj_add_int(doc, receipt, "quoted_distance_m", ride->terms.distance_m);
    yyjson_mut_obj_add_int(doc, receipt, "quoted_duration_s", ride->terms.duration_s);
    yyjson_mut_obj_add_int(doc, receipt, "waiting_s", ride->usage.waiting_s);
    add_lines(doc, receipt, ride);
    ff_json_add_tariff(doc, receipt, &ride->terms.tariff);
}

ff_status ff_check_ended(const ff_message *reply, ff_error *error) {
    ff_ride_status status = reply->ride.ride.status;
    if (!ff_ride_has_ended(status)) {
        return FF_FAIL(error, FF_OUT_OF_ORDER, "the ride's status is %s, so it has no receipt yet",
                       ff_ride_status_names[status]);
    }
    return FF_OK;
}
