// Dumps and parses JSON, reads it through virtual calls, and catches parse errors.
#include <nlohmann/json.hpp>

#include <cstdlib>
#include <iostream>
#include <string>

using nlohmann::json;

namespace {

struct Counter : nlohmann::json_sax<json> {
    long values = 0;
    bool count() {
        return ++values > 0;
    }
    bool null() override {
        return count();
    }
    bool boolean(bool) override {
        return count();
    }
    bool number_integer(number_integer_t) override {
        return count();
    }
    bool number_unsigned(number_unsigned_t) override {
        return count();
    }
    bool number_float(number_float_t, const string_t &) override {
        return count();
    }
    bool string(string_t &) override {
        return count();
    }
    bool binary(binary_t &) override {
        return count();
    }
    bool start_object(std::size_t) override {
        return count();
    }
    bool key(string_t &) override {
        return true;
    }
    bool end_object() override {
        return true;
    }
    bool start_array(std::size_t) override {
        return count();
    }
    bool end_array() override {
        return true;
    }
    bool parse_error(std::size_t, const std::string &, const json::exception &) override {
        return false;
    }
};

json make_document(int count) {
    json records = json::array();
    for (int i = 0; i < count; i++)
        records.push_back({{"id", i},
                           {"name", "record number " + std::to_string(i)},
                           {"weight", i * 0.25},
                           {"tags", {i % 2 == 0, nullptr, -i}}});
    return records;
}

int count_errors(const std::string &text) {
    int errors = 0;
    for (std::size_t length = 1; length < 2000; length++) {
        try {
            errors -= static_cast<int>(json::parse(text.substr(0, length % 200)).size());
        } catch (const json::parse_error &) {
            errors++;
        }
    }
    return errors;
}

} // namespace

int main(int argc, char **argv) try {
    long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1;
    for (long round = 0; round < rounds; round++) {
        json document = make_document(30000);
        std::string text = document.dump();
        Counter counter;
        json::sax_parse(text, static_cast<nlohmann::json_sax<json> *>(&counter));
        std::cout << text.size() << ' ' << (json::parse(text) == document) << ' ' << counter.values
                  << ' ' << count_errors(text) << '\n';
    }
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
