/* People's names, and drivers' cars. A rider's profile is kept by no city, only by the store. */
#include "city/state.h"

void ff_driver_set_profile(ff_city *city, ff_driver *driver, const ff_profile *profile) {
    bool has_annex = driver->profiled || profile != NULL;
    ff_roster_set_profile(&city->drivers, driver, profile);
    if (has_annex) {
        ff_roster_open_annex(&city->drivers, driver)->features =
            profile != NULL ? ff_features_pack(city, &profile->features) : 0;
    }
    unsigned traits = ff_features_traits(ff_roster_annex(&city->drivers, driver).features);
    driver->traits = traits & (unsigned)FF_ALL_TRAITS;
    driver->product = 0;
    if (profile != NULL && profile->product[0] != '\0') {
        driver->product = (int8_t)ff_rules_find_product(&city->rules, profile->product);
    }
    ff_directory_file(city, driver);
    ff_driver_changed(city, driver);
}

static void name_product(const ff_city *city, int8_t product, ff_profile *profile) {
    memcpy(profile->product, city->rules.products[product].name, sizeof profile->product);
}

static ff_profile profile_of(const ff_city *city, const ff_person *person,
                             const ff_recollection *recalled) {
    const ff_driver *driver =
        person->role == FF_DRIVER ? ff_roster_find(&city->drivers, person->id.text) : NULL;
    return driver != NULL && driver->profiled ? ff_driver_profile(city, driver) : recalled->profile;
}

ff_status ff_handle_get_profile(ff_city *city, const ff_command *command,
                                const ff_recollection *recalled, ff_message *reply,
                                G_GNUC_UNUSED ff_error *error) {
    reply->kind = FF_MESSAGE_PROFILE;
    reply->profile = profile_of(city, &command->subject, recalled);
    if (command->subject.role == FF_DRIVER && reply->profile.product[0] == '\0') {
        name_product(city, 0, &reply->profile);
    }
    return FF_OK;
}

#define PART(bit, field) {bit, offsetof(ff_profile, field), sizeof((ff_profile *)NULL)->field}

static void keep_parts(ff_profile *profile, const ff_profile *old, uint32_t kept) {
    static const struct {
        uint32_t bit;
        size_t offset, size;
    } parts[] = {
        PART(FF_PART_NAME, name),
        PART(FF_PART_PICTURE, picture_url),
        PART(FF_PART_PLATE, plate),
        PART(FF_PART_MAKE, make),
        PART(FF_PART_MODEL, model),
        PART(FF_PART_PRODUCT, product),
        PART(FF_PART_PHONE, phone),
        PART(FF_PART_SEATS, features.seats),
        PART(FF_PART_ATTRIBUTES, features.attributes),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (kept & parts[i].bit) {
            memcpy((char *)profile + parts[i].offset, (const char *)old + parts[i].offset,
                   parts[i].size);
        }
    }
    profile->reputation = old->reputation;
}

static void record(ff_city *city, const ff_person *person, const ff_profile *profile) {
    ff_city_record(city, &(ff_change){.kind = FF_CHANGE_PROFILE, .profile = {*person, *profile}});
}

static ff_status put_driver(ff_city *city, const ff_command *command, ff_profile *profile,
                            ff_error *error) {
    int8_t product;
    FF_TRY(ff_city_find_product(city, "product", profile->product, &product, error));
    /* What they keep may be from another city, or from older settings. */
    if ((command->kept_parts & FF_PART_ATTRIBUTES) == 0) {
        FF_TRY(ff_features_settle(city, &profile->features, error));
    }
    name_product(city, product, profile);
    if (command->is_dry_run) {
        return FF_OK;
    }
    ff_driver *driver;
    FF_TRY(ff_driver_find_or_add(city, &command->subject.id, &driver, error));
    bool switches = product != driver->product;
    ff_driver_set_profile(city, driver, profile);
    record(city, &command->subject, profile);
    const ff_claim *offer = ff_driver_offer(city, driver);
    if (offer != NULL && (switches || !ff_driver_suits(city, driver, offer->ride->needs))) {
        ff_driver_withdraw_offer(city, driver);
    }
    return FF_OK;
}

ff_status ff_handle_put_profile(ff_city *city, const ff_command *command,
                                const ff_recollection *recalled, ff_message *reply,
                                ff_error *error) {
    ff_profile profile = command->profile, old = profile_of(city, &command->subject, recalled);
    keep_parts(&profile, &old, command->kept_parts);
    if (command->subject.role == FF_DRIVER) {
        FF_TRY(put_driver(city, command, &profile, error));
    } else {
        record(city, &command->subject, &profile);
    }
    reply->kind = FF_MESSAGE_PROFILE;
    reply->profile = profile;
    return FF_OK;
}
