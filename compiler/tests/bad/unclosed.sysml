package P {
    part def T :> Thread {
        language "GUMBO" /*{ compute guarantee g: true; */
    }
}
