"""The words that carry no subject: articles, pronouns, prepositions, conjunctions, auxiliaries and question words.

They decide only which words of a query a text must have, and which texts may be English. No stored index holds them.
"""

# English is first, and so wins a tie.
STOP_WORDS = {
    "English": """
        a an the this that these those each any all both some such no other own same few more most
        i me my myself we our ours ourselves you your yours yourself yourselves he him his himself she her hers
        herself it its itself they them their theirs themselves
        what which who whom whose when where why how
        of in on at to for from by with about into through between against during before after above below over under
        up down out off
        and or but nor if because as while until than so then there here now once again further very too just only not
        be am is are was were been being have has had having do does did doing can will should
        s t d m ll re ve don doesn didn isn aren wasn weren hasn haven hadn won wouldn couldn shouldn
    """,
    "German": """
        der die das den dem des ein eine einen einem einer eines kein keine keinen dieser diese dieses diesen diesem
        jeder jede jedes alle allen alles andere anderen einige etwas nichts
        ich mich mir du dich dir er ihn ihm sie ihr ihnen es wir uns euch sich man
        mein meine meinen dein deine sein seine seinen seinem seiner ihre ihren ihrem ihrer unser unsere
        was wer wen wem wann wo warum wie welche welcher welches welchen welchem
        in im ins an am auf aus bei beim mit nach von vom vor zu zum zur für durch gegen ohne um über unter zwischen bis
        und oder aber sondern denn dass daß ob weil wenn als während damit also so da dann dort hier jetzt auch noch
        nur schon sehr doch nicht
        bin bist ist sind war waren gewesen habe hat haben hatte hatten werde wird werden wurde wurden würde
        kann können könnte muss soll sollte will
    """,
    "French": """
        le la les l un une des du de d ce cet cette ces c
        je j me m moi tu te t toi il elle on nous vous ils elles lui eux leur leurs se s y en
        mon ma mes ton ta tes son sa ses notre nos votre vos même
        qui que qu quoi quel quelle quels quelles quand où comment pourquoi combien dont
        à au aux dans sur sous par pour avec sans chez entre
        et ou mais donc si comme ne n pas
        être suis es est sommes êtes sont était étaient été sera serait soit fut
        avoir ai as a avons avez ont avait avaient eu aura
    """,
    "Spanish": """
        el la los las lo un una unos unas este esta esto estos estas ese esa eso esos esas todo todos otro otra otros
        algo algunos nada mucho muchos poco
        yo me mi mis tú te ti tu tus él ella ellos ellas le les se su sus nos nosotros nuestro nuestra
        que quien quienes cual cuales cuando donde como cuanto cuantos cuantas
        a al de del en con sin por para sobre entre desde hasta contra durante ante antes
        y e o ni pero porque si no ya muy más también
        ser soy es somos son era eran fue fueron sea será estar estoy está están estaba
        haber he ha han hay había tener tengo tiene tienen tenía
    """,
    "Portuguese": """
        o a os as um uma este esta isto estes estas esse essa isso esses essas aquele aquela aquilo mesmo
        eu me tu te ele ela eles elas lhe lhes se nós você vocês meu minha seu sua seus suas nosso nossa dele dela
        que quem qual quais quando onde como quanto quantos quantas
        de do da dos das em no na nos nas num numa ao aos por pelo pela pelos pelas para com sem entre até depois
        e ou mas nem não já só muito mais também
        ser sou somos são era eram foi foram seja será estar estou está estão estava
        há houve ter tenho tem temos tinha teve
    """,
    "Italian": """
        il lo la i gli le l un uno una questo questa questi queste quello quella quelli quelle tutto tutti
        io mi tu ti lui lei noi ci voi vi loro si ne li mio mia tuo tua suo sua suoi sue nostro nostra
        che chi cui cosa quale quali quando dove come perché quanto quanti quante
        di del dello della dei degli delle dell a ad al allo alla ai agli alle all da dal dalla dai dalle dall
        in nel nello nella nei negli nelle nell su sul sulla sui sulle con per tra fra contro
        e ed o ma se non anche più
        essere sono sei siamo era erano fu furono sia sarà stato stata sta avere ho hai ha abbiamo hanno aveva
    """,
    "Dutch": """
        de het een dit deze dat die geen alles andere iets niets iemand veel meer
        ik me mij mijn je jij jouw u uw hij hem zij ze haar wij we ons onze hun men zich zelf
        wat wie waar wanneer waarom hoe hoeveel welk welke
        van in op aan te tot voor met door bij naar uit om over onder tegen na zonder
        en of maar want omdat als dan dus toen er daar hier nu al ook nog zo toch niet
        ben is zijn was waren geweest heb heeft hebben had word wordt worden werd kan kunnen kon zal zou moet wil
    """,
    "Russian": """
        этот эта это эти этого этой этом эту тот та то те того том такой весь все всё всех всего
        я меня мне ты тебя тебе он его него ему им ним нем она её неё ей ней оно мы нас нам вы вас вам они их них
        себя себе сам мой моя свой свою
        что чего чем кто где куда когда как какой какая какое какие почему зачем сколько который которая которые
        в во на с со к ко у о об от до из за по для без при про над под перед после через между
        и а но или если чтобы потому да нет не ни ли же бы вот так там тут здесь тогда теперь потом уже ещё только
        даже тоже более
        быть есть был была было были будет может можно надо
    """,
    "Turkish": """
        bir bu şu o her hep hepsi tüm bazı birkaç hiç şey ben sen biz siz onlar
        ne neden niçin niye nasıl nerede nereye kim hangi kaç mı mi mu mü
        ve veya ya ile ama çünkü eğer ise ki de da hem için gibi diye yani daha en çok az
    """,
}
