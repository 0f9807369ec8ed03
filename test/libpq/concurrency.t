#!/bin/sh
exec build/bin/test/concurrency
